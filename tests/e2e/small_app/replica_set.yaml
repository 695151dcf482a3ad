apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: operated}
spec:
  selector: {matchLabels: {app: operated}}
  template:
    metadata: {labels: {app: operated}}
    spec:
      containers: [{name: gateway, image: "shop:dev", args: [gateway]}]
