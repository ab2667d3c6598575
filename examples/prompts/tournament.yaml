# Which of two prompts gets better answers from one small model?
# Run this with: pairwise run examples/prompts/tournament.yaml
# Both the candidates and the judge run on your machine; the first run downloads 6.9 GB.
name: prompts
tasks: tasks.jsonl

# A template is Jinja over the task's `prompt`, `id` and `tags`. With no temperature, an embedded
# model decodes greedily, so it gives the same answers in every batch.
candidates:
  - name: one-sentence
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    template: "{{ prompt }} Answer in one short sentence."
    max_output_tokens: 48
  - name: few-words
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    template: "Quiz question: {{ prompt }}\nGive only the answer, in three words or fewer."
    max_output_tokens: 48

judge:
  provider: local
  model: HuggingFaceTB/SmolLM3-3B
anchors: starter
