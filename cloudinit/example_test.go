package cloudinit_test

import (
	"context"
	"fmt"
	"time"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
)

// A real program passes "/", or the folder at which the host's root is mounted.
const root = "testdata/finished"

func ExampleRead() {
	verdict := cloudinit.Read(context.Background(), root)
	fmt.Println(verdict.Summary())
	fmt.Println(cloudinit.Succeeded.Judge(verdict), cloudinit.Clean.Judge(verdict))
	// Output:
	// cloud-init is done, with warnings: no DHCP client found
	// passed failed
}

func ExampleWatch() {
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	defer stop()

	outcome := cloudinit.Waiting
	cloudinit.Watch(ctx, root, func(verdict health.CloudInit) {
		if outcome = cloudinit.Succeeded.Judge(verdict); outcome != cloudinit.Waiting {
			stop()
		}
	})
	fmt.Println(outcome)
	// Output: passed
}
