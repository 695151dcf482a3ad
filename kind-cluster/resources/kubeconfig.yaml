apiVersion: v1
kind: Config
current-context: ${name}
contexts:
  - name: ${name}
    context:
      cluster: ${name}
      user: ${name}
clusters:
  - name: ${name}
    cluster:
      server: ${server}
      certificate-authority-data: ${authority}
users:
  - name: ${name}
    user:
      client-certificate-data: ${certificate}
      client-key-data: ${key}
