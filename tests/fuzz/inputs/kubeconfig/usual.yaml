current-context: staging
contexts: [{name: staging, context: {cluster: staging, user: me, namespace: shop}}]
clusters:
  - {name: staging, cluster: {server: "https://staging.example/", certificate-authority-data: UEVN, insecure-skip-tls-verify: false}}
users:
  - name: me
    user:
      client-certificate: me.pem
      client-key-data: UEVN
      tokenFile: token
      exec: {apiVersion: v1, command: ./login, args: [now], env: [{name: A, value: b}], provideClusterInfo: true}
