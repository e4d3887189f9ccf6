# yaml-language-server: $schema=../.schemas/saga.json
name: penthouse
description: The flight is booked and paid for, the room turns out to be taken, and the flight is refunded.
steps:
  - name: flight
    capability: book-flights
    params: {to: Auckland}
    amountUsd: 250
  - name: hotel
    agent: hotel
    capability: book-hotel
    params: {city: Auckland, nights: 2, room: penthouse}
    amountUsd: 300
