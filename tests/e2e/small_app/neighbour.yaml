apiVersion: apps/v1
kind: Deployment
metadata: {name: neighbour}
spec:
  selector: {matchLabels: {app: neighbour}}
  template:
    metadata: {labels: {app: neighbour}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: spin
          image: peakproof/postgres:18
          resources: {requests: {cpu: "1"}}
          readinessProbe: {exec: {command: [cat, /tmp/spinning]}, periodSeconds: 2, timeoutSeconds: 10}
          command:
            - sh
            - -c
            - |
              until timeout 1 wget -q -O /dev/null "http://$API_SERVICE_HOST/ready"; do sleep 1; done
              for core in $(seq "$(nproc)") $(seq "$(nproc)"); do timeout 120 sh -c 'while :; do :; done' & done
              touch /tmp/spinning
              sleep 600
