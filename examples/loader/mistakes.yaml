port: 8080
next: $<prot + 1>
name: $<uper("web")>
