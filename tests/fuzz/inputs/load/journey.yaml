http:
  url: http://user:password@shop:8080/
  headers: {Host: shop.example, X-User: "{{data.user}}"}
  data: "user\nann\n"
  timeout: 2s
  retry: {attempts: 3, backoff: 100ms}
  mix:
    - {weight: 3, path: "/item/{{skewed 100}}", tag: browse, expect: {status: [200, 404]}}
    - weight: 1
      steps:
        - {path: /login, method: POST, body: "{{n}}", capture: {cart: {json: /cart}}, think: 1s}
        - {path: "/cart/{{cart}}"}
rate: [{hold: 5/s, for: 1s}, {ramp_to: 10/s, for: 1s, steps: 2}, {ramp_to: 1/s, for: 1s}, {hold: 1/m, until: faults_done}]
arrivals: poisson
scale: 2
