# Holds each change against a committed baseline. Copy it to .github/workflows/, and put your own
# program in place of train.py. The runner needs a GPU, and cudatap on its PATH.
name: GPU regression
on: [push, pull_request]

jobs:
  cudatap:
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4

      # With the options that the baseline was made with:
      #   cudatap baseline -o baseline.json --hash --stacks python3 train.py
      - name: Record
        run: cudatap run -o run.json --hash --stacks python3 train.py

      # Also after the program has failed: the first difference often tells why.
      - name: Compare
        if: ${{ !cancelled() }}
        run: cudatap diff baseline.json run.json --junit diff.xml --html diff.html --markdown "$GITHUB_STEP_SUMMARY"

      - name: Keep the run
        if: ${{ failure() }}
        uses: actions/upload-artifact@v4
        with:
          name: cudatap
          path: |
            run.json
            diff.xml
            diff.html
