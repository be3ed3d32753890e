from onmt_studentforce.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
