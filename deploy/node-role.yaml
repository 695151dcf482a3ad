# Only for drain_node and lose_zone. Apply it in the rehearsal's namespace, then give the role to the guardian's
# account and to whoever runs peakproof:
#   kubectl create clusterrolebinding peakproof-nodes --clusterrole peakproof-nodes \
#     --serviceaccount NAMESPACE:peakproof-nodes --user YOU
apiVersion: v1
kind: ServiceAccount
metadata:
  name: peakproof-nodes
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: peakproof-nodes
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
