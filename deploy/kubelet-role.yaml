# Only for `usage: {kubelet: true}`. Give it to whoever runs peakproof:
#   kubectl create clusterrolebinding peakproof-kubelet --clusterrole peakproof-kubelet --user YOU
# Kubernetes has no narrower right for this. It opens all of every kubelet's API, and so every pod of the cluster.
# Where that is too much, use `usage: {prometheus: URL}`, which needs no right at all.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: peakproof-kubelet
rules:
  - {apiGroups: [""], resources: [nodes/proxy], verbs: [get]}
