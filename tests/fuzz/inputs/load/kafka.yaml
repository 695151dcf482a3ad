kafka: {topic: orders, bytes: 300, key: "{{random 1 9}}", value: "{{message_id}}", headers: {id: "{{uuid}}"}}
rate: [{replay: "0,1\n60,2\n", for: 10s}]
bursts: [{at: 2s, messages: 5, over: 1s}]
