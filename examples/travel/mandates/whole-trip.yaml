# yaml-language-server: $schema=../.schemas/mandate.json
# For the sagas: studioctl saga run sagas/holiday.yaml --mandate ID
to: personal
terms:
  spendLimitUsd: 1000
  allowed: [book-flights, book-hotel, get-forecast, add-event]
  ttl: 1h
