workloads:
  api: {pool: 5, processes: 2, replicas: 10, library: hikari, database: orders}
databases:
  orders: {host: postgres, max_connections: 400, reserved: 30}
partitions: {orders: 12}
nodes: 3
