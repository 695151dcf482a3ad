base: &base {a: 0644, b: yes, c: !!str 5, d: ~}
merged:
  <<: [*base, {e: 1.5e3}]
  text: |
    two
    lines
  folded: >-
    one line
---
- ["\u00e9"]
