latency: 200ms
