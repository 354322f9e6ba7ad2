storage: ./storage
web: { title: Harbour packages, gravatar: false }
auth: { htpasswd: { file: ./htpasswd } }
uplinks: {}
packages: { "**": { access: $all } }
