# By scenario, each what-if as the settings that a real run takes. `warm_up` is the shop's own, so a forecast is told
# instead how long a pod then takes to be Ready.
scaling:
  - {most: 10}
  - {most: 10, peak: 60/s}
  - {most: 3}
  - {peak: 40/s}
  - {peak: 120/s}
  - {most: 10, target: 90}
  - {most: 10, least: 6, ramp: 2s}
  - {most: 10, ramp: 2s}
  - {most: 10, warm_up: 20s}
  - {most: 10, step: 1, ramp: 10s}
deploying:
  - {pool: 6}
  - {pool: 10}
  - {pool: 10, limit: 200, lower_limit: 120}
  - {replicas: 12}
  - {replicas: 16}
  - {pool: 8, surge: 100%}
  - {pool: 8, surge: 1, warm_up: 5s}
  - {lower_limit: 45}
  - {pool: 7, faults.shrink_connections.after: "null", faults.shrink_connections.at: 9s}
  - {limit: 70, lower_limit: 65}
consuming:
  - {burst: 1000}
  - {burst: 6000}
  - {burst: 4000, most: 8}
  - {rate: 150/s}
  - {rate: 300/s}
  - {rate: 250/s, most: 8}
  - {partitions: 2, rate: 100/s}
  - {most: 2, rate: 100/s}
  - {least: 4, burst: 2500}
  - {rate: 250/s, most: 8, partitions: 4}
python:
  - {peak: 100/s, least: 3, most: 3}
  - {peak: 70/s, least: 2, most: 4}
  - {peak: 300/s}
  - {cpu_limit: 150m, most: 1}
spring-boot:
  - {pool: 7}
  - {pool: 14}
  - {pool: 10, most: 3, limit: 60}
  - {limit: 16}
