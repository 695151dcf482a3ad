// One request, unpaced unless RATE is set.
import http from 'k6/http';

export const options = { discardResponseBodies: true };
const duration = __ENV.DURATION;
options.scenarios = {
  load: __ENV.RATE
    ? { executor: 'constant-arrival-rate', rate: Number(__ENV.RATE), preAllocatedVUs: 64, duration }
    : { executor: 'constant-vus', vus: 64, duration },
};

export default function () {
  http.get(__ENV.URL);
}
