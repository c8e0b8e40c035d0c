const e=["bad_request","too_large","not_running","not_found"];function s(t,o){if(t.kind==="lost")return!1;const{code:n}=t.refusal;return o==="first"?n!=="timeout":e.includes(n)}export{s as i};
