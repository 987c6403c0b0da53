# The hand-in is never unpacked here, where it could replace the grader.
all:
	@tar -xmf autograde.tar
	@python3 -I .grader/start.py .
