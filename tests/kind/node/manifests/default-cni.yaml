# kind insists on applying something. init.sh sets up the pod network.
apiVersion: v1
kind: ConfigMap
metadata: {name: static-pod-network, namespace: kube-system}
