log:
#  level: debug
