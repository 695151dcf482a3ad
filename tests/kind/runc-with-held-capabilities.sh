#!/usr/bin/env bash
# kind's nodes are privileged, so Docker asks for every capability, and runc fails where root itself lacks one.
# This leaves CAP_SYS_RESOURCE out of the request on such a machine.
held=0x$(awk '/^CapBnd/ { print $2 }' /proc/self/status)
if ! ((held >> 24 & 1)); then
    previous=
    for argument in "$@"; do
        [ "$previous" = --bundle ] && sed -i 's/"CAP_SYS_RESOURCE",//g' "$argument/config.json"
        [ "$previous" = --process ] && sed -i 's/"CAP_SYS_RESOURCE",//g' "$argument"
        previous=$argument
    done
fi
exec runc "$@"
