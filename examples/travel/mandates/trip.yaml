# yaml-language-server: $schema=../.schemas/mandate.json
to: orchestrator
terms:
  spendLimitUsd: 500
  allowed: [book-flights]
  ttl: 1h
