- object: Deployment/orchestrator
  env: {POOL_SIZE: 3}
  spec: {replicas: 2, strategy: null}
  pod: {terminationGracePeriodSeconds: 5, volumes: [{name: scratch, emptyDir: {}}]}
  container: {readinessProbe: {httpGet: {path: /ping}}}
- {object: Service/model-gateway, remove: true, unless: false}
