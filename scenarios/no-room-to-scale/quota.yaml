# peakproof's agent and guardian count against it too.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: shop
spec:
  hard: {pods: "${pods}"}
