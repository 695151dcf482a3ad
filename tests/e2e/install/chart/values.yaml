migration: sleep 1
worker: sleep 600
chore: sleep 600
restartPolicy: Never
backoffLimit: 0
