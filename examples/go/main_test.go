package main

func Example() {
	main()
	// Output:
	// ordered 5 of TS-200 from supplier B
	// denied: [BUDGET_EXCEEDED USES_EXHAUSTED]
	// left: 5800
}
