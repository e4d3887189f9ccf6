# yaml-language-server: $schema=../.schemas/saga.json
name: holiday
description: Two nights away. Nothing is booked until a person approves the flight.
inputs:
  city: Auckland
steps:
  - name: forecast
    agent: data
    capability: get-forecast
    params: {city: "{{inputs.city}}"}
  # It names no agent, so the two that offer it quote, and the better one wins.
  - name: flight
    capability: book-flights
    params: {to: "{{inputs.city}}"}
    amountUsd: 250
    approval: true
  - name: hotel
    agent: hotel
    capability: book-hotel
    params: {city: "{{inputs.city}}", nights: 2}
    amountUsd: 120
  - name: calendar
    agent: calendar
    capability: add-event
    params: {title: "Flight {{steps.flight.result.flight}} to {{inputs.city}} ({{steps.forecast.result.outlook}})"}
