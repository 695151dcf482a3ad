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
          command:
            - sh
            - -c
            - |
              until wget -q -T 1 -O /dev/null http://api/ready; do sleep 1; done
              for core in $(seq $((2 * $(nproc)))); do timeout 120 sh -c 'while :; do :; done' & done
              sleep 600
