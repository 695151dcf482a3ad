http: {url: "http://shop/"}
rate: [{users: 5, think: 1s, for: 10s}]
