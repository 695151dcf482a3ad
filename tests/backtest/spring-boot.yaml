# examples/spring-boot scales out behind nginx, and is deployed at its most pods. The recorder builds the jar.
name: spring-boot
params: {peak: 80/s, pool: 5, limit: 40, most: 2}
cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
images: {"example.com/orders:1.0": {program: ../../build/backtest/orders.jar}, "nginx:1.28": {program: nginx}}
deploy: [../../examples/spring-boot/k8s]
databases:
  orders-db:
    throwaway: {max_connections: "${limit}", init: {file: ../../examples/spring-boot/schema.sql}}
patches:
  - {object: Secret/orders-db, create: true, data: {password: throwaway}}
  - object: Deployment/orders
    env:
      SPRING_DATASOURCE_URL: "jdbc:postgresql://orders-db/app"
      SPRING_DATASOURCE_USERNAME: app
      SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE: "${pool}"
      SPRING_KAFKA_BOOTSTRAP_SERVERS: "kafka:9092"
      SPRING_KAFKA_LISTENER_AUTO_STARTUP: "false"
    container: {lifecycle: {preStop: {sleep: {seconds: 5}}}}
  - object: HorizontalPodAutoscaler/orders
    spec:
      maxReplicas: ${most}
load:
  nginx:
    http: {url: "http://nginx/orders", connection_lifetime: 2s}
    rate: [{hold: 10/s, for: 5s}, {ramp_to: "${peak}", for: 5s}, {hold: "${peak}", until: faults_done}]
faults:
  - {rolling_deploy: {workloads: orders}, at: 25s, when: {replicas: {orders: max}}}
checks:
  - db_connections: {database: orders-db, headroom: 5%}
  - http_slo: {load: nginx, p99: 2s}
