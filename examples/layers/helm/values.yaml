# The web tier
replicas: 1  # per zone
image: {name: shop, tag: "1.9"}
debug: true

containers:
  - name: app
    image: ${image.name}:${image.tag}
