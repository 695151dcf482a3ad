latency: 5ms
