package main

func Example() {
	main()
	// Output:
	// 42 sold
	// denied: [ARGUMENT_NOT_ALLOWED]
	// 1.08
	// denied: [ARGUMENT_NOT_ALLOWED]
	// {Sales are up. 300}
	// denied: [QUOTA_EXCEEDED]
	// tokens left: 700
}
