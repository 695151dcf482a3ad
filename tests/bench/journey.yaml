# The same journey as journey.js.
http:
  data: |
    user
    ann
    bo
    cy
  mix:
    steps:
      - path: /login
        method: POST
        headers: {Content-Type: application/json}
        body: '{"user": "{{data.user}}"}'
        capture: {cart: {json: /cart}}
      - path: /cart/{{cart}}?item={{random 1 1000}}
      - path: /checkout/{{cart}}?order={{n}}
        expect: {body_contains: ok}
