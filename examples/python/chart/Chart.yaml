apiVersion: v2
name: orders
description: The orders API and its background worker
type: application
version: 0.1.0
appVersion: "1.0.0"
