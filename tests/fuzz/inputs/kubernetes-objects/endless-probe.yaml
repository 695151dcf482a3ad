{spec: {template: {spec: {terminationGracePeriodSeconds: 9223372036854775807, containers: [{startupProbe: {periodSeconds: 2147483647, failureThreshold: 2147483647}}]}}}}
