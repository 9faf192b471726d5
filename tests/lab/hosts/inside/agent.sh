#!/bin/sh
# Stands in for mesos-agent: it tells the simulator when it starts and how it stops.
. /opt/mesosphere/etc/lab-agent
latest=/var/lib/mesos/slave/meta/slaves/latest
tell() { curl --silent --fail --max-time 10 --request POST "$AGENT_URL/$1"; }

if [ -L $latest ]; then
    tell start || exit 1  # the master refuses an id that it has forgotten
else
    tell 'start?new_id=true' || exit 1
    id=$(curl --silent "$AGENT_URL" | python3 -c 'import json, sys; print(json.load(sys.stdin)["id"])')
    mkdir -p "${latest%/*}/$id"
    ln -s "${latest%/*}/$id" $latest
fi
trap 'tell stop; exit 0' TERM
trap 'tell shut-down; exit 0' USR1
while :; do
    sleep 3600 &
    wait
done
