# A CPU here and a device on another machine, through PoCL-Remote 6.0. See docs/remote.md. There:
#
#     pocld -a ADDRESS -p 21998       # it has no authentication: keep it on a network that you trust
#
# and here:
#
#     export POCL_DISCOVERY=0 POCL_DEVICES="pthread remote" POCL_REMOTE0_PARAMETERS=ADDRESS:21998/0

# A PoCL that was built with the remote client. Two versions of PoCL cannot share a process, so
# name its library, not the system's folder of drivers.
drivers: [~/pocl/lib/libpocl.so.2]

devices:
  - name: here
    match: {index: 0}
  - name: there
    match: {index: 1}
    memory: private
