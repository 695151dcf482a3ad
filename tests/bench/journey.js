// The same journey as journey.yaml.
import { check } from 'k6';
import execution from 'k6/execution';
import http from 'k6/http';

export const options = { vus: 64, duration: __ENV.DURATION };
const users = ['ann', 'bo', 'cy'];

export default function () {
  const n = execution.scenario.iterationInTest;
  const login = http.post(`${__ENV.URL}login`, JSON.stringify({ user: users[n % users.length] }), {
    headers: { 'Content-Type': 'application/json' },
  });
  const cart = login.json('cart');
  // Without a name, k6 keeps a time series for each distinct URL.
  http.get(`${__ENV.URL}cart/${cart}?item=${1 + Math.floor(Math.random() * 1000)}`, { tags: { name: 'cart' } });
  const checkout = http.get(`${__ENV.URL}checkout/${cart}?order=${n}`, { tags: { name: 'checkout' } });
  check(checkout, { ok: (answer) => answer.body.includes('ok') });
}
