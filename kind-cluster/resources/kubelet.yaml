apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://${folder}/containerd.sock
tlsCertFile: ${pki}${name}.crt
tlsPrivateKeyFile: ${pki}${name}.key
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true}
  x509:
    clientCAFile: ${pki}ca.crt
authorization: {mode: Webhook}
readOnlyPort: 0
clusterDNS: ["${dns}"]
clusterDomain: cluster.local
resolvConf: ""
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: ${open_files}
volumePluginDir: ${folder}/plugins
# The disk is the host's, and an image that is collected cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
