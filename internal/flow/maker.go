package flow

// maxMakerBlocks is the size of a function that does little but return a closure.
const maxMakerBlocks = 8

// EnterMaker follows a small function that returns a closure, however often it has been followed before: its cost
// counts the closure's, which this call does not pay. It returns nil for a function that is not small.
func (c *Call) EnterMaker() *Value {
	if c.body == nil || c.frame == nil || c.declaring || c.body.Double || c.frame.Depth >= maxDepth || c.onStack(c.body) {
		return nil
	}
	if fn := c.body.SSA; len(fn.AnonFuncs) == 0 || len(fn.Blocks) > maxMakerBlocks || c.spent() > c.limit {
		return nil
	}
	args := c.Args
	if c.Recv != nil {
		args = append([]*Value{c.Recv}, args...)
	}
	return c.enter(c.routine, c.bindings, args)
}
