package main

import (
	"context"
	"io"
	"net/http"
	"os"
)

type File struct {
	Path string `json:"path"`
}

func readFile(_ context.Context, file File) (string, error) {
	text, err := os.ReadFile(file.Path)
	return string(text), err
}

type Page struct {
	URL string `json:"url"`
}

// Only the URL in the arguments was checked, so a redirect is not followed.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func getPage(ctx context.Context, page Page) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page.URL, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

type Prompt struct {
	Text      string `json:"text"`
	MaxTokens int    `json:"max_tokens"`
}

type Completion struct {
	Text   string
	Tokens int
}

// complete stands in for a model.
func complete(_ context.Context, prompt Prompt) (Completion, error) {
	return Completion{"Sales are up.", min(300, prompt.MaxTokens)}, nil
}
