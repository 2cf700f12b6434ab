package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
)

func newCloudInitStatusCommand(root *string) *cobra.Command {
	var (
		long, wait bool
		format     string
	)
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Print the state of cloud-init, as 'cloud-init status' does",
		Long: `Print the state of cloud-init, as 'cloud-init status' does.

The exit code is 0 if it is healthy so far, 1 after an error, 2 if it is degraded and 3 if its
state cannot be read. Without --wait, 0 does not mean that it has finished.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			render, err := cloudInitRenderer(format, long)
			if err != nil {
				return err
			}
			var verdict health.CloudInit
			if wait {
				verdict = awaitCloudInit(cmd.Context(), *root, cloudinit.Finished, 0, cmd.ErrOrStderr())
			} else {
				verdict = cloudinit.Read(cmd.Context(), *root)
				if format == "tabular" && !long {
					// The other forms hold these doubts themselves.
					new(cloudInitDoubts).mention(cmd.ErrOrStderr(), verdict)
				}
			}
			text, err := render(verdict)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			}
			if err != nil {
				return exitError{code: exitCloudInitUnknown, cause: fmt.Errorf("printing the status: %w", err)}
			}
			return cloudInitStatusExit(verdict.Condition)
		},
	}
	cmd.Flags().BoolVarP(&long, "long", "l", false, "add the details, errors and stage times to the tabular format")
	cmd.Flags().BoolVarP(&wait, "wait", "w", false, "first wait until cloud-init is done or disabled")
	cmd.Flags().StringVar(&format, "format", "tabular", "tabular, json or yaml")
	return cmd
}

func cloudInitStatusExit(condition health.Condition) error {
	switch condition {
	case health.ConditionHealthy:
		return nil
	case health.ConditionDegraded:
		return exitError{code: exitCloudInitDegraded}
	case health.ConditionError:
		return exitError{code: exitCloudInitFailed}
	default:
		return exitError{code: exitCloudInitUnknown}
	}
}
