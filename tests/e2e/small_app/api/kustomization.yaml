resources: [api.yaml]
images: [{name: api, newName: shop, newTag: dev}]
