# The lab is thrown away after each run, so its passwords are no secret.
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  DATABASE_URL: postgres://shop:shop-secret@postgres/shop?sslmode=disable&gssencmode=disable
  LISTEN_ADDRESS: 0.0.0.0
