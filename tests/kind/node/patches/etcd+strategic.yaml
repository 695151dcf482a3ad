# conda-forge has etcd 3.4, which knows neither kubeadm's flags nor the paths of its probes.
spec:
  containers:
    - name: etcd
      command:
        - etcd
        - --data-dir=/var/lib/etcd
        - --advertise-client-urls=https://127.0.0.1:2379
        - --listen-client-urls=https://127.0.0.1:2379
        - --client-cert-auth
        - --trusted-ca-file=/etc/kubernetes/pki/etcd/ca.crt
        - --cert-file=/etc/kubernetes/pki/etcd/server.crt
        - --key-file=/etc/kubernetes/pki/etcd/server.key
      startupProbe: null
      readinessProbe: null
      livenessProbe: null
