# The shop has no cache, so this stands in for Redis's client.
apiVersion: apps/v1
kind: Deployment
metadata: {name: counter}
spec:
  selector: {matchLabels: {app: counter}}
  template:
    metadata: {labels: {app: counter}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: counter
          image: peakproof/redis:8
          command: [sh, -c, "while sleep 1; do redis-cli -h cache -r 600 -i 1 incr hits; done"]
