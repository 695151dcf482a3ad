apiVersion: v2
name: steps
version: 1.0.0
