# The lab is thrown away after each run, so each role's password is its name.
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  DATABASE_URL: postgres://shop:shop@postgres/shop?sslmode=disable&gssencmode=disable
  LISTEN_ADDRESS: 0.0.0.0
