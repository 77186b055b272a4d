image:
  repository: registry.example.com:5000/carteiro
existingSecret: keys
publicUrl: https://webhooks.example.com
